//! The text of a program, and the dice that shape it.

pub struct Line {
    pub text: String,
    pub spoiler: Option<Spoiler>,
}

/// A way to spoil a call.
#[derive(Clone, PartialEq)]
pub struct Spoiler {
    function: String,
    argument: usize,
    is_null: bool,
    /// The one that it breaks.
    pub rule: String,
}

impl Spoiler {
    /// One mistake is one finding. A NULL may be taken for what an earlier failure left behind.
    pub fn is_told_by(&self, rules: &[&str]) -> bool {
        rules == [&self.rule] || self.is_null && rules == ["earlier-failure"]
    }
}

#[derive(Default)]
pub struct Script {
    pub lines: Vec<Line>,
    pub dice: u64,
    pub spoils: bool,
}

impl Script {
    /// From 0 up to, but without, `bound`.
    pub fn roll(&mut self, bound: usize) -> usize {
        self.dice = (self.dice.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        (self.dice >> 33) as usize % bound
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.roll(count) == 0
    }

    pub fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices = Vec::from_iter(choices);
        (!choices.is_empty()).then(|| choices.swap_remove(self.roll(choices.len())))
    }

    /// An offset and a size within `whole`, often at its ends.
    pub fn part_of(&mut self, whole: usize) -> (usize, usize) {
        let offset = if self.one_in(3) { 0 } else { self.roll(whole) };
        let rest = whole - offset;
        (
            offset,
            if self.one_in(3) {
                rest
            } else {
                1 + self.roll(rest)
            },
        )
    }

    /// Declares a variable, such as `cl_mem m`, with a number after its name, and returns that name.
    pub fn variable(&mut self, declaration: &str, value: &str) -> String {
        let line = self.lines.len();
        self.plain(format!("{declaration}{line} = {value};"));
        format!("{}{line}", declaration.rsplit([' ', '*']).next().unwrap())
    }

    pub fn plain(&mut self, text: String) {
        self.lines.push(Line {
            text,
            spoiler: None,
        });
    }

    /// Makes a call that sets `status`: `head` is all that comes before its parenthesis.
    ///
    /// Semicolons part the arguments. Each may be followed by wrong values, as `~ VALUE @ RULE`.
    /// Now and then the call is first made with one of those.
    pub fn call(&mut self, head: &str, arguments: &str) {
        let arguments = arguments.split(';').map(|it| it.split('~').map(str::trim));
        let mut arguments: Vec<_> = arguments.collect();
        let valid: Vec<_> = arguments.iter_mut().flat_map(Iterator::next).collect();
        let spoilers = arguments.into_iter().enumerate();
        let spoilers = spoilers.flat_map(|(index, wrong)| wrong.map(move |it| (index, it)));
        let text = |arguments: &[&str]| format!("{head}({}); SEEN;", arguments.join(", "));
        if self.spoils
            && self.one_in(3)
            && let Some((index, spoiler)) = self.pick(spoilers)
        {
            let (value, rule) = spoiler.split_once(" @ ").unwrap();
            let mut spoilt = valid.clone();
            spoilt[index] = value;
            self.lines.push(Line {
                text: text(&spoilt),
                spoiler: Some(Spoiler {
                    function: head.rsplit(' ').next().unwrap().to_owned(),
                    argument: index,
                    is_null: value == "NULL",
                    rule: rule.to_owned(),
                }),
            });
        }
        self.plain(text(&valid));
    }

    /// Calls a function that returns its status.
    pub fn run(&mut self, function: &str, arguments: &str) {
        self.call(&format!("status = {function}"), arguments);
    }
}
