//! JSON from outside.

use everthread_core::{json, text};
use proptest::{collection::vec, prelude::*};
use serde_json::Value;

#[test]
fn nesting_is_counted_outside_strings_only() {
    let nested = |depth: usize| format!("{}\"[[\\\"[[\"{}", "[".repeat(depth), "]".repeat(depth));
    assert!(json::parse::<Value>(nested(100).as_bytes()).is_ok());
    assert!(matches!(json::parse::<Value>(nested(101).as_bytes()), Err(json::Error::TooDeep { limit: 100 })));
}

#[test]
fn the_key_that_the_parser_treats_as_more_json_is_refused_in_any_spelling() {
    for key in ["$serde_json::private::RawValue", r"\u0024serde_json::private::RawValu\u0065"] {
        assert!(matches!(
            json::parse::<Value>(format!(r#"{{"{key}" : "[1]"}}"#).as_bytes()),
            Err(json::Error::ReservedKey)
        ));
        assert!(json::parse::<Value>(format!(r#"{{"said": "{key}"}}"#).as_bytes()).is_ok());
    }
}

#[test]
fn an_integer_is_exact_or_refused() {
    let fits =
        r#"[18446744073709551615, -9223372036854775808, 1e30, 0.12345678901234567890123, "99999999999999999999"]"#;
    assert_eq!(json::parse_exact::<Value>(fits.as_bytes()).unwrap()[0], u64::MAX);
    for huge in ["[18446744073709551616]", "-9223372036854775809"] {
        assert!(matches!(json::parse_exact::<Value>(huge.as_bytes()), Err(json::Error::HugeInteger(_))));
    }
}

#[test]
fn text_is_cut_between_characters() {
    assert_eq!([text::excerpt("🧵🧵🧵", 2), text::excerpt("🧵🧵", 2)], ["🧵🧵…", "🧵🧵"]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_utf16_escapes_read_as_their_lossy_decoding(units in vec(prop_oneof![0xD7FE..0xE002_u16, 0..0x60_u16], 0..12)) {
        let escaped: String = units.iter().map(|unit| format!("\\u{unit:04X}")).collect();
        prop_assert_eq!(json::parse::<String>(format!("\"{escaped}\"").as_bytes())?, String::from_utf16_lossy(&units));
    }

    #[test]
    fn valid_text_is_left_alone(text in r#"(\\|u|d83e|"|\[|🧵){0,12}"#) {
        prop_assert_eq!(json::parse::<String>(Value::from(text.as_str()).to_string().as_bytes())?, text);
    }
}
