//! Turns the catalog into JSON, which is parsed several times as fast as TOML. The guard parses it on every call.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    for name in ["action", "catalog", "permissions", "programs", "settings"] {
        let folder = if name == "programs" { "programs" } else { "host/catalog" };
        let source = format!("src/{folder}/{name}.toml");
        println!("cargo::rerun-if-changed={source}");
        let table: toml::Table = fs::read_to_string(&source)?.parse().map_err(|error| format!("{source}: {error}"))?;
        fs::write(Path::new(&env::var("OUT_DIR")?).join(format!("{name}.json")), serde_json::to_string(&table)?)?;
    }
    Ok(())
}
