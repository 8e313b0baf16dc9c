//! Layers, which stand between a program and the drivers.

use super::draft::{Draft, Weight, disable, during, page, printed};
use super::library;
use crate::Examination;
use crate::examination::Driver;

page! {
    /// A layer does not load, is no layer, or breaks drivers that work without it.
    ///
    /// Layers come from `OPENCL_LAYERS` and from `*.lay` files in `/etc/OpenCL/layers`. A loader skips
    /// one that it cannot load without a word, so the tool behind it sees nothing.
    LAYER_BROKEN = "layer-broken"
}

fn source(layer: &Driver) -> String {
    let file = layer.registration.file();
    file.map_or("OPENCL_LAYERS".into(), |file| file.display().to_string())
}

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
        "{} names {}, which {what}",
        source(layer),
        layer.registration.library.display()
    );
    Some(
        Draft::new(&LAYER_BROKEN, weight, message)
            .notes(notes)
            .note(reach)
            .help(disable(layer)),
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
    let first = &examination.layers[indexes[0]];
    let message = format!("with the layer {names} from {}, {effect}", source(first));
    Draft::new(&LAYER_BROKEN, Weight::Fatal, message)
        .note("without layers that does not happen")
        .help(disable(first))
}
