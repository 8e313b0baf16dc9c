use super::prelude::*;
use super::unloadable;
use crate::examination::{Culprit, Interference};
use crate::loader::{INIT_LAYER, INIT_LAYER_WITH_PROPERTIES, LEGACY_TERMINATION};
use crate::vendors::NamedBy;

page! {
    /// A layer does not load, is no layer, or breaks drivers that work without it.
    ///
    /// Layers come from `OPENCL_LAYERS`, from `*.lay` files in `/etc/OpenCL/layers`, and on Windows from
    /// `HKLM\SOFTWARE\Khronos\OpenCL\Layers`. A loader skips
    /// one that it cannot load without a word, so the tool behind it sees nothing. Since 2026, Khronos's
    /// loader also skips a layer that has `clInitLayer` but not `clInitLayerWithProperties`.
    "layer-broken", [], []
}

pub enum LayerBroken<'a> {
    /// The diagnosis continues a sentence whose subject is the library.
    Unusable(&'a Driver, Box<Diagnosis>),
    Interferes(Vec<&'a Driver>, &'a Interference),
}

pub fn check<'a>(examination: &Examination, layer: &'a Driver) -> Option<LayerBroken<'a>> {
    let run = &layer.run;
    let starts = run.has(INIT_LAYER) || run.has(INIT_LAYER_WITH_PROPERTIES);
    let why = match unloadable::library(examination, layer) {
        Some(why) => why,
        None if starts && run.has("clGetLayerInfo") => other_start(examination, layer)?,
        None => Diagnosis::new("is not a layer: it must export clGetLayerInfo and clInitLayer"),
    };
    Some(LayerBroken::Unusable(layer, why.into()))
}

/// Of a layer that is made for other loaders than this.
fn other_start(examination: &Examination, layer: &Driver) -> Option<Diagnosis> {
    let loader = examination.loader.as_ref()?;
    let called = examination.missing_start(layer)?;
    let remedy = match called {
        INIT_LAYER if loader.reads(LEGACY_TERMINATION) => {
            examination.system().unset(LEGACY_TERMINATION)
        }
        INIT_LAYER => "use a newer loader".into(),
        _ => examination.system().set(LEGACY_TERMINATION, "1"),
    };
    let message = format!("lacks {called}, by which this loader starts a layer");
    let help = format!("{remedy}, or get a release of the layer that exports {called}");
    Some(Diagnosis::new(message).help(help))
}

pub fn check_together<'a>(layers: &'a [Driver], it: &'a Interference) -> Option<LayerBroken<'a>> {
    let Culprit::Layers(indexes) = &it.culprit else {
        return None;
    };
    let layers = indexes.iter().map(|index| &layers[*index]);
    Some(LayerBroken::Interferes(layers.collect(), it))
}

impl Rule for LayerBroken<'_> {
    fn describe(&self) -> Diagnosis {
        let namer = |layer: &Driver| layer.registration.namer().unwrap_or_default();
        let name = |layer: &&Driver| layer.registration.library.display().to_string();
        match self {
            Self::Unusable(layer, why) => {
                let (namer, name) = (namer(layer), name(layer));
                let message = format!("{namer} names {name}, which {}", why.message);
                let reach = match layer.run.stop {
                    Some(_) => "the loader opens it in every OpenCL program",
                    None => "the loader skips this layer without a word",
                };
                let diagnosis = Diagnosis::new(message).notes(why.notes.clone());
                let help = why.help.clone().filter(|_| layer.run.has("clGetLayerInfo"));
                (diagnosis.note(reach)).help(help.unwrap_or_else(|| advice::disable(layer)))
            }
            Self::Interferes(layers, interference) => {
                let names = layers.iter().map(name).join(" and ");
                let (namer, effect) = (namer(layers[0]), effect(interference));
                Diagnosis::new(format!("with the layer {names} from {namer}, {effect}"))
                    .note(match layers[0].registration.named_by {
                        NamedBy::Key(_) => {
                            "opened directly the drivers work, so a layer is the likely cause"
                        }
                        _ => "without layers that does not happen",
                    })
                    .help(advice::disable(layers[0]))
            }
        }
    }

    fn class(&self) -> FaultClass {
        match self {
            Self::Unusable(layer, _) if layer.run.stop.is_none() => FaultClass::Likely,
            _ => FaultClass::Wrong,
        }
    }
}
