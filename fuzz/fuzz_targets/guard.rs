#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lineup_lint::fuzzing::guard(bytes));
