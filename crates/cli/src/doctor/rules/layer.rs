//! The libraries in `OPENCL_LAYERS`.

use super::draft::{Draft, Weight, during, page, printed};
use super::library;
use crate::doctor::Examination;
use crate::doctor::examination::Driver;

page! {
    /// A layer in `OPENCL_LAYERS` does not load, is no layer, or breaks drivers that work without it.
    ///
    /// A loader skips a layer that it cannot load without a word, so the tool behind it sees nothing.
    LAYER_BROKEN = "layer-broken"
}

const HELP: &str = "take it out of OPENCL_LAYERS, or `unset OPENCL_LAYERS`";

pub fn check(examination: &Examination) -> Vec<Draft> {
    examination
        .layers
        .iter()
        .filter_map(|layer| unloadable(examination, layer))
        .collect()
}

fn unloadable(examination: &Examination, layer: &Driver) -> Option<Draft> {
    let run = &layer.run;
    let starts = run.has("clInitLayer") || run.has("clInitLayerWithProperties");
    let (what, notes) = match (library::fault(examination, layer), run.stop) {
        (Some(fault), _) => (fault.what, fault.notes),
        (None, Some(stop)) => (format!("{stop} {}", during(run)), printed(run)),
        (None, None) if starts && run.has("clGetLayerInfo") => return None,
        (None, None) => (
            "is not a layer: it must export clGetLayerInfo and clInitLayer".into(),
            Vec::new(),
        ),
    };
    let (weight, reach) = match run.stop {
        Some(_) => (Weight::Fatal, "the loader opens it in every OpenCL program"),
        None => (
            Weight::Warning,
            "the loader skips this layer without a word",
        ),
    };
    let message = format!(
        "OPENCL_LAYERS names {}, which {what}",
        layer.registration.library.display()
    );
    Some(
        Draft::new(&LAYER_BROKEN, weight, message)
            .notes(notes)
            .note(reach)
            .help(HELP),
    )
}

pub fn interferes(examination: &Examination, indexes: &[usize], effect: &str) -> Draft {
    let name = |&index: &usize| {
        examination.layers[index]
            .registration
            .library
            .display()
            .to_string()
    };
    let names = indexes.iter().map(name).collect::<Vec<_>>().join(" and ");
    let message = format!("with the layer {names} from OPENCL_LAYERS, {effect}");
    Draft::new(&LAYER_BROKEN, Weight::Fatal, message)
        .note("without layers that does not happen")
        .help(HELP)
}
