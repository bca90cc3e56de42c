#![no_main]

use rolllint::fuzzing;

// One binary for each target: `run` builds this file under each one's name.
libfuzzer_sys::fuzz_target!(|data: &[u8]| match env!("CARGO_BIN_NAME") {
    "quantity" => fuzzing::quantity(data),
    "duration" => fuzzing::duration(data),
    "verdict" => fuzzing::verdict(data),
    "settings" => fuzzing::settings(data),
    "scripts" => fuzzing::scripts(data),
    "gatekeeper" => fuzzing::gatekeeper(data),
    "secrets" => fuzzing::secrets(data),
    "reader" => fuzzing::reader(data),
    "variables" => fuzzing::variables(data),
    _ => fuzzing::fixes(data),
});
