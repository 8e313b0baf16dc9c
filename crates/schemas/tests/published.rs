//! Keeps `docs/schemas` up to date. The settings have no stored type, so their schema is not here.

use clwhy_capture::Capture;
use clwhy_channel::recording;
use clwhy_device::profile::{Profile, StoredProfile};
use clwhy_report::Report;
use schemars::schema_for;
use std::{env, fs};

#[test]
fn the_published_schemas_say_what_the_types_say() {
    for (name, version, schema) in [
        ("report", Report::VERSION.into(), schema_for!(Report)),
        ("capture", Capture::VERSION.into(), schema_for!(Capture)),
        ("profile", Profile::VERSION, schema_for!(StoredProfile)),
        (
            "recording",
            recording::VERSION.into(),
            schema_for!(recording::Line),
        ),
    ] {
        let root = env!("CARGO_MANIFEST_DIR");
        let path = format!("{root}/../../docs/schemas/{name}-{version}.json");
        let schema = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if env::var_os("CLWHY_REWRITE_DOCS").is_some() {
            fs::write(&path, &schema).unwrap();
        }
        assert!(
            fs::read_to_string(&path).is_ok_and(|it| it == schema),
            "{path} is stale; run `CLWHY_REWRITE_DOCS=1 scripts/test`"
        );
    }
}
