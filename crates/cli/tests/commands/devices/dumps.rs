//! Reading dumps: one invented device in each tool's words, and what pasting does to them.

use clwhy_api::queries::*;
use clwhy_device::profile::{Device, Diff, MAX_DUMP_BYTES, Profile, ReadError, Value, read};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const CLINFO: &str = include_str!("../../fixtures/devices/clinfo.txt");
const RAW: &str = include_str!("../../fixtures/devices/clinfo-raw.txt");
const JSON: &str = include_str!("../../fixtures/devices/clinfo-invalid.json");
const AMD: &str = include_str!("../../fixtures/devices/amd-clinfo.txt");
const CAPS_BASIC: &str = include_str!("../../fixtures/devices/capsbasic.txt");
/// Written by the first release. It must never change.
const PROFILE_1: &str = include_str!("../../fixtures/devices/profile-1.json");
const DUMPS: [&str; 6] = [CLINFO, RAW, JSON, AMD, CAPS_BASIC, PROFILE_1];

const HERON: &str = "Heron 9 Graphics Processor (rev. B, 256 bits)";

/// A dump that reads without a note.
fn clean(text: impl AsRef<[u8]>) -> Profile {
    let reading = read(text.as_ref()).unwrap();
    assert_eq!(reading.notes, [""; 0]);
    reading.profile
}

fn with_notes(text: &str) -> (Vec<Device>, String) {
    let reading = read(text.as_bytes()).unwrap();
    (reading.profile.devices, reading.notes.join("\n"))
}

fn diff(a: &Profile, b: &Profile) -> serde_json::Value {
    json!(Diff::new(a, b))
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn collapsed(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn hard_wrapped(line: &str, width: usize) -> String {
    let line = line.replace('\t', "    ");
    let pieces: Vec<_> = line
        .as_bytes()
        .chunks(width)
        .map(String::from_utf8_lossy)
        .collect();
    pieces.join("\n")
}

fn word_wrapped(line: &str) -> String {
    let mut lines = vec![String::new()];
    for word in line.replace('\t', " ").split_inclusive(' ') {
        match lines.last_mut() {
            Some(last) if last.len() + word.len() <= 76 => last.push_str(word),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

#[test]
fn each_form_of_clinfo_gives_the_same_device() {
    let plain = clean(CLINFO).devices.remove(0);
    assert_eq!(clean(RAW).devices, std::slice::from_ref(&plain));
    assert_eq!(clean(JSON).devices, [plain]);
}

#[test]
fn the_vendors_tools_agree_with_clinfo_in_all_that_they_give() {
    for (dump, properties) in [(AMD, 34), (CAPS_BASIC, 18)] {
        let pair = &diff(&clean(RAW), &clean(dump))["pairs"][0];
        assert_eq!(pair["differences"], json!([]));
        assert_eq!(pair["same"], properties);
    }
}

#[test]
fn a_profile_of_version_1_reads_as_it_was_written() {
    let mut devices = clean(CLINFO).devices;
    devices.extend(clean(AMD).devices);
    let profile = Profile { devices };
    assert_eq!(clean(PROFILE_1), profile);
    assert_eq!(
        json!(profile),
        serde_json::from_str::<serde_json::Value>(PROFILE_1).unwrap()
    );
}

#[test]
fn a_profile_may_gain_keys_but_not_a_version() {
    let extended = PROFILE_1.replace(
        "\"CL_DEVICE_NAME\"",
        "\"later\": {\"CL_DEVICE_NAME\": [1]}, \"CL_DEVICE_NAME\"",
    );
    assert_eq!(clean(extended), clean(PROFILE_1));
    let newer = PROFILE_1.replace("\"version\": 1", "\"version\": 2");
    assert_eq!(read(newer.as_bytes()), Err(ReadError::NewerVersion(2)));
}

#[test]
fn platforms_of_one_name_keep_their_own_devices() {
    let devices = clean(CLINFO).devices;
    let versions: Vec<_> = devices
        .iter()
        .map(|device| device.text(CL_PLATFORM_VERSION).unwrap())
        .collect();
    assert_eq!(versions, ["OpenCL 3.0 graphics", "OpenCL 1.2 processor"]);
    assert_eq!(
        devices[1].get(CL_DEVICE_MAX_WORK_ITEM_SIZES),
        Some(&Value::Numbers(vec![8192, 4096, 2048]))
    );
}

#[test]
fn a_pasted_dump_reads_like_a_clean_one() {
    type Paste = fn(&str) -> String;
    let pastes: [(&str, Paste); 17] = [
        ("Windows", |text| {
            format!("\u{FEFF}{}", text.replace('\n', "\r\n"))
        }),
        ("quoted", |text| {
            each_line(text, |line| format!("> > {line}"))
        }),
        ("collapsed", |text| each_line(text, collapsed)),
        ("non-breaking", |text| text.replace(' ', "\u{A0}")),
        ("tabs", |text| text.replace("    ", "\t")),
        ("blank rows", |text| text.replace('\n', "\n\n")),
        ("upper case", str::to_uppercase),
        ("lower case", str::to_lowercase),
        ("one paragraph", |text| collapsed(text) + "\n"),
        ("console", |text| {
            each_line(text, |line| hard_wrapped(line, 80))
        }),
        ("mail", |text| each_line(text, word_wrapped)),
        ("log", |text| {
            each_line(text, |line| {
                format!("app-1 | 10:02:{:02} {line}", line.len() % 60)
            })
        }),
        ("colours", |text| {
            each_line(text, |line| format!("\x1b[1m{line}\x1b[0m"))
        }),
        ("HTML", |text| {
            each_line(text, |line| {
                line.replace('<', "&lt;").replace("  ", "&nbsp; ") + "<br>"
            })
        }),
        ("Markdown escapes", |text| text.replace('_', "\\_")),
        ("forum tags", |text| {
            format!("[code]{}[/code]", text.trim_end())
        }),
        ("prose", |text| {
            let before =
                "Device name is odd here.\nVersion: 2\nMax memory allocation is low\n```text\n";
            format!("{before}{text}```\nDriver version 30 worked.\nName: someone\nthanks\n")
        }),
    ];
    for (index, dump) in DUMPS.into_iter().enumerate() {
        let original = clean(dump);
        for (name, paste) in pastes {
            let (devices, notes) = with_notes(&paste(dump));
            assert_eq!(
                (devices.len(), notes.as_str()),
                (original.devices.len(), ""),
                "{name}, dump {index}"
            );
            for pair in diff(&original, &Profile { devices })["pairs"]
                .as_array()
                .unwrap()
            {
                let found = json!([pair["differences"], pair["not_in_a"], pair["not_in_b"]]);
                assert_eq!(found, json!([[], [], []]), "{name}, dump {index}");
            }
        }
    }
}

#[test]
fn a_list_that_was_broken_within_names_is_whole_or_said_to_be_in_doubt() {
    type Paste = fn(&str, usize) -> String;
    let pastes: [(&str, Paste); 5] = [
        ("quoted", |line, _| format!("> {line}")),
        ("padded", |line, width| format!("{line:width$}")),
        ("trimmed at the end", |line, _| line.trim_end().into()),
        ("trimmed", |line, _| line.trim().into()),
        ("collapsed", |line, _| collapsed(line)),
    ];
    let extensions = |devices: &[Device]| devices[0].get(CL_DEVICE_EXTENSIONS).cloned();
    for dump in [RAW, AMD, CAPS_BASIC] {
        let whole = extensions(&clean(dump).devices);
        for width in (72..92).step_by(2) {
            let wrapped = each_line(dump, |line| hard_wrapped(line, width));
            for (name, paste) in pastes {
                let (devices, notes) = with_notes(&each_line(&wrapped, |line| paste(line, width)));
                let is_told = notes.contains("CL_DEVICE_EXTENSIONS may be cut short");
                assert!(
                    extensions(&devices) == whole
                        || is_told && devices[0].may_have_more_extensions(),
                    "{name}, {width}: {dump:.20}"
                );
            }
        }
    }
}

#[test]
fn a_value_that_may_go_on_in_the_next_line_is_named() {
    let (_, notes) = with_notes(&AMD.replace("cl_khr_subgroups", "cl_khr_subgr\noups"));
    assert_eq!(
        notes,
        "line 54: CL_DEVICE_EXTENSIONS may be cut short; if the next line is the rest of it, join the two"
    );
    let wrapped = each_line(RAW, |line| hard_wrapped(line, 80));
    let (devices, notes) = with_notes(&each_line(&wrapped, collapsed));
    assert_eq!(devices[0].get(CL_DEVICE_OPENCL_C_FEATURES), None);
    for doubt in [
        "CL_DEVICE_NAME may be cut short",
        "CL_DEVICE_OPENCL_C_FEATURES is left out: the dump is wrapped",
    ] {
        assert!(notes.contains(doubt), "{notes}");
    }
}

#[test]
fn json_that_lost_its_spaces_to_line_ends_has_them_back() {
    let wrapped = each_line(&each_line(JSON, word_wrapped), |it| it.trim_end().into());
    let wrapped = wrapped.replace("Heron 9 Graphics", "Heron\n9 Graphics");
    assert_eq!(clean(wrapped), clean(JSON));
}

#[test]
fn a_saved_profile_keeps_names_that_look_like_markup() {
    let saved = serde_json::to_string_pretty(&clean(JSON)).unwrap();
    let saved = saved.replace("Heron 9", "R&amp;D Device Name");
    let again = serde_json::to_string_pretty(&clean(&saved)).unwrap();
    assert_eq!(again, saved);
}

#[test]
fn a_file_from_powershell_is_read_by_its_byte_order_mark() {
    let bytes: Vec<u8> = format!("\u{FEFF}{AMD}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(clean(bytes), clean(AMD));
}

#[test]
fn dumps_in_one_file_are_all_read() {
    for (first, second) in [
        (CLINFO, AMD),
        (AMD, CAPS_BASIC),
        (CAPS_BASIC, RAW),
        (JSON, PROFILE_1),
    ] {
        let expected = [clean(first).devices, clean(second).devices].concat();
        assert_eq!(
            clean(format!("{first}\nAnd on the other machine:\n{second}")).devices,
            expected
        );
    }
}

#[test]
fn identical_devices_stay_apart() {
    let (head, device) = AMD.split_at(AMD.find("  Device Type").unwrap());
    let two = head.replace("devices:\t\t\t 1", "devices: 2") + device + device;
    assert_eq!(
        clean(two).devices,
        [clean(AMD).devices, clean(AMD).devices].concat()
    );
}

#[test]
fn an_excerpt_above_the_whole_dump_is_no_further_device() {
    let post = format!(
        "Note this:\n  Device Name  {HERON}\n  Max memory allocation  1610563584 (1.5GiB)\n\n{CLINFO}"
    );
    assert_eq!(clean(post), clean(CLINFO));
}

#[test]
fn a_reply_that_quotes_a_dump_adds_a_device_only_if_it_differs() {
    let quote = |text: &str| each_line(text, |line| format!("> {line}"));
    for quoted in [quote(AMD), quote(&collapsed(AMD))] {
        assert_eq!(clean(format!("{AMD}\nI see:\n{quoted}")), clean(AMD));
    }
    let other = quote(&AMD.replace("1610563584", "1073741824"));
    assert_eq!(clean(format!("{AMD}\nMine:\n{other}")).devices.len(), 2);
    assert_eq!(clean(quote(&AMD.repeat(2))).devices.len(), 2);
}

#[test]
fn devices_below_a_list_of_platforms_get_none_unless_the_dump_says_which() {
    let platform = |name| format!("CL_PLATFORM_NAME: {name}\nCL_PLATFORM_VERSION: OpenCL 3.0\n");
    let device = |name| format!("CL_DEVICE_NAME: {name}\nCL_DEVICE_MAX_COMPUTE_UNITS: 8\n");
    let (a, b, x, y) = (platform("A"), platform("B"), device("X"), device("Y"));
    let platforms = |text: String| {
        let (devices, notes) = with_notes(&text);
        let names = devices
            .iter()
            .map(|it| it.text(CL_PLATFORM_NAME).unwrap_or("-"));
        (
            String::from_iter(names),
            notes.contains("the platforms are left out"),
        )
    };
    assert_eq!(platforms(format!("{a}{b}{x}{y}")), ("--".into(), true));
    assert_eq!(platforms(format!("{a}{x}{b}{y}")), ("AB".into(), false));
    assert_eq!(platforms(format!("{a}{x}{y}")), ("AA".into(), false));
}

#[test]
fn a_feature_is_lacking_only_if_the_whole_list_of_extensions_is_there() {
    let start = "Device Name  X\nDevice Version  OpenCL 2.0\nMax compute units  4\n";
    let table = |end: &str| with_notes(&format!("{start}{end}")).0[0].render(1);
    let list = "Device Extensions  cl_khr_fp16 cl_khr_icd";
    let whole = table(&format!("{list}\n"));
    assert!(
        whole.contains("double, 64-bit atomics, sub-groups, SPIR-V"),
        "{whole}"
    );
    assert!(!table("").contains("Lacks"));
    let cut = table(list);
    assert!(cut.contains("half") && !cut.contains("Lacks"), "{cut}");
}

#[test]
fn the_output_of_grep_is_read_and_said_to_be_incomplete() {
    let is_kept = |line: &&str| line.contains("Device Name") || line.contains("Global memory size");
    let (devices, notes) = with_notes(
        &(CLINFO
            .lines()
            .filter(is_kept)
            .collect::<Vec<_>>()
            .join("\n")
            + "\n"),
    );
    let sizes: Vec<_> = devices
        .iter()
        .map(|device| device.number(CL_DEVICE_GLOBAL_MEM_SIZE))
        .collect();
    assert_eq!(sizes, [Some(6442254336), Some(2147483648)]);
    assert!(
        notes.contains("it has no CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
        "{notes}"
    );
}

#[test]
fn rows_after_a_gap_do_not_join_the_device_before_it() {
    let (from, to) = (
        CLINFO.find("  Address bits").unwrap(),
        CLINFO.find("  Max work item dimensions").unwrap(),
    );
    let (devices, notes) = with_notes(&format!("{}[...]\n{}", &CLINFO[..from], &CLINFO[to..]));
    assert_eq!(devices[0].text(CL_DEVICE_NAME), Some(HERON));
    assert_eq!(devices[0].number(CL_DEVICE_GLOBAL_MEM_SIZE), None);
    assert!(notes.contains("incomplete"), "{notes}");
}

#[test]
fn a_value_that_cannot_be_read_is_left_out_and_named_with_its_line() {
    let (devices, notes) = with_notes(
        &CAPS_BASIC
            .replace("49152", "48 KByte")
            .replace("2048", "lots"),
    );
    assert_eq!(devices[0].get(CL_DEVICE_LOCAL_MEM_SIZE), None);
    assert_eq!(
        notes,
        "line 21: CL_DEVICE_MEM_BASE_ADDR_ALIGN is left out: `lots` is no value for it\n\
         line 24: CL_DEVICE_LOCAL_MEM_SIZE is left out: `48 KByte` is rounded, and only an exact figure will do"
    );
}

#[test]
fn a_dump_cut_anywhere_gives_no_wrong_value_without_a_note() {
    for dump in DUMPS {
        let whole = json!(clean(dump));
        let cuts = (0..dump.len())
            .step_by(11)
            .map(|length| (length, read(&dump.as_bytes()[..length])));
        let readings = Vec::from_iter(cuts.filter_map(|(length, it)| Some((length, it.ok()?))));
        assert!(
            readings.len() > dump.len() / 11 / 4,
            "few cuts of {dump:.20} are read"
        );
        for (length, reading) in readings {
            let (notes, cut) = (reading.notes.join("\n"), json!(reading.profile));
            for (index, device) in cut["devices"].as_array().unwrap().iter().enumerate() {
                for (name, value) in device.as_object().unwrap() {
                    let is_excused = ["unstated", "may_have_more_extensions"].contains(&&**name)
                        || device["unstated"].get(name).is_some()
                        || notes.contains(&format!("{name} may be cut short"))
                            && !value.is_number();
                    assert!(
                        is_excused || *value == whole["devices"][index][name],
                        "{name} = {value} after {length} bytes of {dump:.20}"
                    );
                }
            }
        }
    }
}

#[test]
fn what_is_no_dump_is_refused() {
    let others = [
        "Device name: my laptop\nDriver version: the newest\n",
        "Platform #0: Example OpenCL\n `-- Device #0: Heron\n",
        "clGetDeviceInfo(device,\n    CL_DEVICE_NAME, sizeof name, name, NULL);\n",
        "#define CL_DEVICE_GLOBAL_MEM_SIZE 0x101F\n",
        r#"{"version": 1, "calls": 3, "findings": []}"#,
        r#"{"version": 1, "devices": [{"name": "lamp"}]}"#,
        "\u{7F}ELF\0\0\u{1}",
    ];
    for text in others {
        assert_eq!(read(text.as_bytes()), Err(ReadError::NoDump), "{text}");
    }
    assert_eq!(read(b" \n"), Err(ReadError::Empty));
    assert_eq!(read(&CLINFO.as_bytes()[..200]), Err(ReadError::CutOff));
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_eq!(
        read(&vec![b'\n'; MAX_DUMP_BYTES + 1]),
        Err(ReadError::TooLarge)
    );
    let deep = format!("{{\"devices\": {}", "[".repeat(100_000));
    assert_eq!(read(deep.as_bytes()), Err(ReadError::TooDeep));
    let many = "Device Name X\nMax compute units 1\n".repeat(257);
    assert_eq!(read(many.as_bytes()), Err(ReadError::TooManyDevices));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_a_damaged_dump_gives_is_safe_to_print_and_survives_saving(
        dump in prop::sample::select(&DUMPS[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, r#"[ \n"{}\[\],:(é\x1b\x{9b}0x]{0,3}"#), 1..6),
    ) {
        let mut bytes = dump.as_bytes().to_vec();
        for (place, length, insert) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), insert.bytes());
        }
        if let Ok(reading) = read(&bytes) {
            let tables = reading.profile.devices.iter().map(|device| device.render(1) + &device.render_all(1));
            let shown = tables.chain(reading.notes).collect::<String>().replace("\x1b[1m", "").replace("\x1b[0m", "");
            prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n'));
            let saved = serde_json::to_string_pretty(&reading.profile).unwrap();
            prop_assert_eq!(read(saved.as_bytes()).unwrap().profile, reading.profile);
        }
    }
}
