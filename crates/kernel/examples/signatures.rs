//! Prints the signatures of a file's kernels as JSON: `signatures FILE [BUILD OPTIONS]`.

use clwhy_api::Version;
use clwhy_kernel::FrontEnd;
use clwhy_launch::program::{CompileTarget, Translation};
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (file, options) = arguments.split_first().ok_or("name a kernel file")?;
    let translation = Translation {
        outside_options: Vec::new(),
        source: fs::read(file)?,
        options: options.join(" ").into_bytes(),
        headers: Vec::new(),
        folder: env::current_dir()?.into_os_string().into_encoded_bytes(),
        target: CompileTarget {
            version: Some(Version::new(3, 0)),
            extensions: "cl_khr_fp64".to_owned(),
            address_bits: 64,
            images: true,
        },
    };
    let front_end = FrontEnd::find().ok_or("install clang")?;
    for signature in clwhy_kernel::survey(&front_end, &translation)?.signatures {
        println!("{}", serde_json::to_string(&signature)?);
    }
    Ok(())
}
