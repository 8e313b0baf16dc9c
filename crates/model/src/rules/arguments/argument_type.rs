use super::given::{GivenArgument, GivenValue};
use super::key;
use crate::argument::numpy_type;
use crate::rules::prelude::*;
use clwhy_launch::signature::Takes;

page! {
    /// A `float` or `double` parameter is likely given an integer.
    ///
    /// The sizes agree, so the driver takes the bits as they are, and the kernel sees a number next to
    /// zero. Only the first value that an argument gets is looked at.
    "argument-type", [], ["clSetKernelArg"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void amplify(float gain) {}\", \"amplify\");",
    wrong: "cl_int gain = 2;\nclSetKernelArg(kernel, 0, sizeof gain, &gain);",
    right: "cl_float gain = 2;\nclSetKernelArg(kernel, 0, sizeof gain, &gain);",
}

/// From here on, the bits are those of a `float` that is not subnormal.
const FIRST_NORMAL: u64 = 1 << 23;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentType {
    argument: Argument,
    scalar: String,
    integer: u32,
}

pub fn check(argument: &Argument, given: &GivenArgument) -> Result<(), ArgumentType> {
    let bits = match given.value {
        GivenValue::Bits(bits) => bits.into(),
        GivenValue::Word { word, .. } => word,
        _ => return Ok(()),
    };
    let Some(Takes::Value { resolved, .. }) = argument.takes() else {
        return Ok(());
    };
    let is_subnormal = matches!((&resolved[..], bits), ("float" | "double", 1..FIRST_NORMAL));
    fault_if(is_subnormal, || ArgumentType {
        argument: argument.clone(),
        scalar: resolved.clone(),
        integer: bits as u32,
    })
}

impl Rule for ArgumentType {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let (argument, scalar, integer) = (&self.argument, &self.scalar, self.integer);
        let seen = match &scalar[..] {
            "float" => f32::from_bits(integer).into(),
            _ => f64::from_bits(integer.into()),
        };
        let numpy = numpy_type(scalar).unwrap_or_default();
        let help = |it| {
            format!("nothing converts an argument: pass {it}, or check the order of the arguments")
        };
        Diagnosis::new(format!("likely gives the integer {integer} for {argument}"))
            .label(format!("the kernel reads these bits as {seen:.1e}"))
            .help(help(format!("a cl_{scalar}")))
            .in_python(help(format!("np.{numpy}({integer})")))
    }

    fn key(&self) -> u64 {
        key(&self.argument)
    }
}
