//! The variables that optimized LLVM IR keeps in memory, and the kernels that reach them.

use crate::analysis::ir::debug::{Blocks, Debug, unquote};
use crate::analysis::ir::syntax::{after, call, global_name, tokens};
use crate::analysis::ir::types::Types;
use clwhy_launch::footprint::{Footprint, Variable, total};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Address spaces, as SPIR numbers them.
const CONSTANT: u64 = 2;
const LOCAL: u64 = 3;
const DEEPEST_CALL: usize = 200;

type Words<'a> = Vec<&'a str>;

#[derive(Default)]
struct Storage<'a> {
    types: Types,
    debug: Debug<'a>,
    /// The line that defines each variable at file scope.
    globals: HashMap<String, &'a str>,
    /// The head of each function, and then the lines that declare, call or name something.
    functions: HashMap<String, Vec<Words<'a>>>,
    peaks: HashMap<String, Vec<Variable>>,
}

fn largest_first(mut variables: Vec<Variable>) -> Vec<Variable> {
    variables.retain(|it| it.bytes > 0);
    variables.sort_by_key(|it| (Reverse(it.bytes), it.place.as_ref().map(|it| it.line)));
    variables
}

/// Of each kernel, in the order of the text.
pub fn footprints(text: &str, address_bits: u32) -> Vec<Footprint> {
    let mut storage = Storage {
        types: Types::new(address_bits),
        ..Storage::default()
    };
    let mut kernels = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if line.starts_with('%') {
            storage.types.define(line);
        } else if line.starts_with('!') {
            storage.debug.define(line);
        } else if let (true, Some((name, _))) = (line.starts_with('@'), line.split_once(" = ")) {
            storage.globals.insert(global_name(name), line);
        } else if line.starts_with("define ") {
            let body = lines.by_ref().take_while(|line| !line.starts_with('}'));
            let tells = |line: &&str| {
                ["@", "alloca", "#dbg_"].iter().any(|it| line.contains(it))
                    && !line.contains("dbg.value")
            };
            let all = [line].into_iter().chain(body.filter(tells));
            let function: Vec<_> = all.map(tokens).collect();
            if let Some((name, ..)) = call(&function[0]) {
                kernels.extend(function[0].contains(&"spir_kernel").then(|| name.clone()));
                storage.functions.insert(name, function);
            }
        }
    }
    kernels.iter().map(|it| storage.footprint(it)).collect()
}

impl<'a> Storage<'a> {
    fn footprint(&mut self, kernel: &str) -> Footprint {
        let private = largest_first(self.peak(kernel, 0));
        let head = &self.functions[kernel][0];
        let spaces = self.debug.numbers(after(head, "!kernel_arg_addr_space"));
        let parameters = |wanted| {
            let all = call(head).map(|(.., all)| all).unwrap_or_default();
            let listed = (0..).zip(all).zip(&spaces).filter(|it| *it.1 == wanted);
            let name = |words: &[&str]| unquote(words[words.len() - 1].trim_start_matches('%'));
            listed.map(|((index, it), _)| (index, name(it))).collect()
        };
        let reached = self.reached_from(kernel);
        let place = after(head, "!dbg").and_then(|it| self.debug.place(it));
        let required = self.debug.numbers(after(head, "!reqd_work_group_size"));
        Footprint {
            kernel: unquote(kernel),
            line: place.filter(|it| it.header.is_none()).map(|it| it.line),
            private,
            local: self.declared_in(LOCAL, &reached),
            constant: self.declared_in(CONSTANT, &reached),
            local_parameters: parameters(LOCAL),
            constant_parameters: parameters(CONSTANT),
            required_group: required.try_into().ok(),
            certain: false,
        }
    }

    fn reached_from(&self, kernel: &str) -> BTreeSet<String> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![kernel.to_owned()]);
        while let Some(name) = pending.pop() {
            let words = self.functions.get(&name).into_iter().flatten().flatten();
            let named = words.filter(|word| word.starts_with('@'));
            let named = named.map(|word| global_name(word));
            pending.extend(named.filter(|name| reached.insert(name.clone())));
        }
        reached
    }

    /// Leaves out what has no name in the source: strings, and the values that arrays start with.
    fn declared_in(&self, space: u64, reached: &BTreeSet<String>) -> Vec<Variable> {
        let marker = format!(" addrspace({space}) ");
        let measure = |name| {
            let (_, rest) = self.globals.get(name)?.split_once(&marker)?;
            let words = tokens(rest);
            let ["global" | "constant", ..] = words[..] else {
                return None;
            };
            let node = self.debug.field(after(&words, "!dbg")?, "var")?;
            self.debug.field(node, "name")?;
            Some((node, self.types.first(&words)?.size))
        };
        // The optimizer may have cut a variable into pieces.
        let mut sizes = BTreeMap::<_, u64>::new();
        for (node, size) in reached.iter().filter_map(measure) {
            let sum = sizes.entry(node).or_default();
            *sum = sum.saturating_add(size);
        }
        let variable = |(node, size)| self.debug.variable(node, size);
        largest_first(sizes.into_iter().map(variable).collect())
    }

    /// Variables of blocks that are never open at once share their room, and so do two callees.
    fn peak(&mut self, name: &str, depth: usize) -> Vec<Variable> {
        if let Some(known) = self.peaks.get(name) {
            return known.clone();
        }
        let Some(function) = self.functions.get(name).filter(|_| depth < DEEPEST_CALL) else {
            return Vec::new();
        };
        let mut held = self.frame(&function[1..]);
        let calls = function[1..].iter().filter_map(|words| {
            let (callee, ..) = call(words)?;
            let (callee, lines) = self.functions.get_key_value(&callee)?;
            let mut blocks = self.debug.blocks(after(words, "!dbg"));
            blocks.push((lines[0].iter().find(|it| it.starts_with('@'))?, ""));
            Some((blocks, callee.clone()))
        });
        let calls: BTreeMap<_, _> = calls.collect();
        // OpenCL C forbids recursion, but clang compiles it.
        self.peaks.insert(name.to_owned(), Vec::new());
        for (blocks, callee) in calls {
            held.insert(blocks, self.peak(&callee, depth + 1));
        }
        let around = |blocks: &Blocks<'a>| -> Vec<Variable> {
            let open = (0..=blocks.len()).filter_map(|length| held.get(&blocks[..length]));
            open.flatten().cloned().collect()
        };
        let peak = held.keys().map(around).max_by_key(|it| total(it));
        let peak = peak.unwrap_or_default();
        self.peaks.insert(name.to_owned(), peak.clone());
        peak
    }

    /// A function's own variables, with those of the functions that were inlined into it.
    fn frame(&self, body: &[Words<'a>]) -> BTreeMap<Blocks<'a>, Vec<Variable>> {
        // For each slot: the variable, if it is one, and the place where its life begins.
        let mut origins = HashMap::<&str, (Option<&str>, Option<&str>)>::new();
        for words in body {
            let says = |marks: &[&str]| words.iter().any(|w| marks.iter().any(|it| w.contains(it)));
            let node = |kind| words.iter().copied().find(|it| self.debug.is(it, kind));
            let slot = words.iter().rfind(|word| word.starts_with('%'));
            let declares = ["dbg.declare", "dbg_declare", "dbg.assign", "dbg_assign"];
            let Some(slot) = slot.filter(|_| says(&declares) || says(&["lifetime.start"])) else {
                continue;
            };
            let origin = (node("!DILocalVariable"), node("!DILocation"));
            // An inlined function's parameter or result may be another name for the same slot.
            let rank = |(variable, location): (Option<&str>, _)| {
                (variable.is_none(), self.debug.blocks(location).len())
            };
            let known = origins.entry(slot).or_insert(origin);
            if rank(origin) < rank(*known) {
                *known = origin;
            }
        }
        let mut sizes = BTreeMap::<_, u64>::new();
        for words in body {
            if let [slot, "=", "alloca", kind @ ..] = &words[..] {
                let (node, location) = origins.get(slot).copied().unwrap_or_default();
                let key = (self.debug.blocks(location), node.ok_or(location));
                let sum = sizes.entry(key).or_default();
                *sum = sum.saturating_add(self.types.first(kind).map_or(0, |it| it.size));
            }
        }
        let mut frame = BTreeMap::<_, Vec<_>>::new();
        for ((blocks, origin), bytes) in sizes {
            frame.entry(blocks).or_default().push(match origin {
                Ok(node) => self.debug.variable(node, bytes),
                Err(location) => Variable {
                    bytes,
                    function: location.and_then(|it| self.debug.function(it)),
                    place: location.and_then(|it| self.debug.place(it)),
                    ..Variable::default()
                },
            });
        }
        frame
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// As LLVM 19 and later write it, with records in place of calls.
    const NEWER: &str = r#"
define spir_kernel void @k(ptr addrspace(3) %scratch) !dbg !1 !kernel_arg_addr_space !9 {
  %a = alloca [10 x float], align 4, !DIAssignID !8
    #dbg_assign(i1 poison, !2, !DIExpression(), !8, ptr %a, !DIExpression(), !3)
  ret void
}
!1 = distinct !DISubprogram(name: "__clang_ocl_kern_imp_k", line: 1)
!2 = !DILocalVariable(name: "a", scope: !1, line: 2, type: !4)
!3 = !DILocation(line: 0, scope: !1)
!4 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 320, elements: !6)
!5 = !DIBasicType(name: "float", size: 32)
!6 = !{!7}
!7 = !DISubrange(count: 10)
!8 = distinct !DIAssignID()
!9 = !{i32 3}
"#;

    #[test]
    fn debug_records_name_a_variable_as_debug_calls_do() {
        let kernel = &footprints(NEWER, 64)[0];
        let array = &kernel.private[0];
        assert_eq!((&array.declared[..], array.bytes), ("float a[10]", 40));
        assert_eq!(array.function.as_deref(), Some("k"));
        assert_eq!(kernel.local_parameters, [(0, "scratch".to_owned())]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_with_a_piece_missing_never_has_more_memory(from in 0..NEWER.len(), length in 0..9usize) {
            let rest = NEWER.get(from + length..).unwrap_or_default();
            for kernel in footprints(&[&NEWER[..from], rest].concat(), 64) {
                prop_assert!(total(&kernel.private) <= 40);
            }
        }
    }
}
