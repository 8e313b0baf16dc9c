use super::Habit;
use crate::lines::{ObjectId, id_of};
use crate::rules::prelude::*;
use crate::timeline::CallKey;
use clwhy_trace::Object;
use rustc_hash::FxHashSet;

page! {
    /// A program is built again, from the same source and with the same options.
    ///
    /// Even a build that the driver finds in its cache takes milliseconds. Build once, and keep the
    /// program and its kernels. The estimate is the time of the repeated builds, with that of making
    /// and releasing their programs and kernels. Only `clwhy profile` and a trace's report give it.
    "repeated-build", [], ["clBuildProgram", "clCompileProgram", "clLinkProgram"]
}

#[derive(Default)]
pub struct RepeatedBuilds {
    /// By process and identity: the line of the first, and its context.
    first: FxHashMap<(u32, u64), (LineId, Option<ObjectId>)>,
    programs: FxHashMap<ObjectId, Program>,
    tallies: Tallies<LineId, Repeats>,
}

enum Program {
    Created(CallKey),
    /// With the line of its build.
    Repeated(LineId),
}

#[derive(Default)]
struct Repeats {
    count: u64,
    first: Option<LineId>,
    identities: FxHashSet<u64>,
    in_new_context: bool,
}

impl RepeatedBuilds {
    fn built(&mut self, seen: &Seen, object: &Object, timeline: &mut Timeline) -> Option<()> {
        let (id, program) = (id_of(seen.call, object), object.program()?);
        let created = self.programs.remove(&id);
        let identity = program.build.borrow().as_ref()?.identity?;
        let context = program.context.as_ref().map(|it| id_of(seen.call, it));
        let Some(&(first, first_context)) = self.first.get(&(id.0, identity)) else {
            self.first.insert((id.0, identity), (seen.line, context));
            return None;
        };
        if let Some(Program::Created(creation)) = created {
            self.tallies.charge(timeline, seen.line, creation);
        }
        let repeats = self.tallies.charge(timeline, seen.line, seen.key);
        repeats.count += 1;
        repeats.first.get_or_insert(first);
        repeats.identities.insert(identity);
        repeats.in_new_context |= context != first_context;
        self.programs.insert(id, Program::Repeated(seen.line));
        Some(())
    }
}

impl Habit for RepeatedBuilds {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        let call = seen.call;
        if matches!(call.id, clSetKernelArg)
            || seen.launched.as_ref().is_some_and(|it| !it.is_first)
        {
            return;
        }
        let mut objects = call.rows.made.iter().chain(&call.rows.used);
        let Some(program) = objects.find_map(|it| it.object.program_object()) else {
            return;
        };
        let id = id_of(call, program);
        match (call.id, self.programs.get(&id)) {
            (clBuildProgram | clCompileProgram | clLinkProgram, _) => {
                _ = self.built(seen, program, timeline)
            }
            (_, Some(&Program::Repeated(line))) => {
                _ = self.tallies.charge(timeline, line, seen.key)
            }
            (id, None) if id.name().starts_with("clCreateProgram") => {
                self.programs
                    .insert(id_of(call, program), Program::Created(seen.key));
            }
            _ => {}
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let advice = self.tallies.all(evidence.books).map(|(&line, account, repeats)| {
            let what = match repeats.identities.len() {
                1 => "the same program".into(),
                count => format!("the same {count} programs"),
            };
            let diagnosis = Diagnosis::new(format!(
                "builds {what} again {}, with the same options",
                counted(repeats.count, "time")
            ))
            .note(format!("each repeat takes {}", duration(account.on_host / repeats.count)))
            .note_if(repeats.in_new_context, "the repeats are in new contexts, so keep the context too")
            .help("build once, and keep the program and its kernels for all later launches")
            .in_python("call `Program.build` once, and keep the program and its kernels for all later launches");
            let mut advice = Advice::new(&PAGE, evidence.lines.place(line), account, account.on_host, diagnosis);
            advice.count = repeats.count;
            match repeats.first.filter(|it| *it != line) {
                Some(first) => advice.at(evidence.lines.place(first), "first built here"),
                None => advice,
            }
        });
        advice.collect()
    }
}
