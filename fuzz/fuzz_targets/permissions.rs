#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| lineup_lint::fuzzing::permissions(text));
