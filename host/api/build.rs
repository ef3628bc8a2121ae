//! Compiles `proto/` with no need for protoc.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut files =
        fs::read_dir("proto/heddle/v1")?.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_source_info(true).include_imports(true).open_files(files)?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), compiler.encode_file_descriptor_set())?;

    let mut config = tonic_prost_build::Config::new();
    config.btree_map(["."]).enable_type_names();
    let services = tonic_prost_build::configure().build_transport(false);
    Ok(services.compile_fds_with_config(compiler.file_descriptor_set(), config)?)
}
