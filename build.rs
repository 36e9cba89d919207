//! Turns the catalog into JSON. Parsing it as TOML at start-up would be a quarter of a small run's work.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const CATALOG: &str = "src/host/catalog/catalog.toml";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CATALOG}");
    let catalog: toml::Table = fs::read_to_string(CATALOG)?.parse().map_err(|error| format!("{CATALOG}: {error}"))?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("catalog.json"), serde_json::to_string(&catalog)?)?)
}
