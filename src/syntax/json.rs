use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use super::{Entry, Node, SyntaxError, Value};
use crate::source::limits;

/// Parses strict JSON. serde_json decides what is valid, and jsonc-parser supplies the spans.
pub fn parse(text: &str) -> Result<Node, SyntaxError> {
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(text) {
        return Err(explain(text, &error));
    }
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    match parsed.map(|parsed| parsed.value) {
        Ok(Some(value)) => convert(value, 0),
        Ok(None) => Err(SyntaxError::new("it is empty", 0)),
        Err(error) if matches!(error.kind(), jsonc_parser::errors::ParseErrorKind::NestingDepthExceeded) => {
            Err(SyntaxError::too_deep(error.range().start))
        }
        Err(error) => Err(SyntaxError::new(error.kind().to_string(), error.range().start)),
    }
}

fn explain(text: &str, error: &serde_json::Error) -> SyntaxError {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (before, after) = text.split_at(offset);
    if after.starts_with(['}', ']']) && before.trim_end().ends_with(',') {
        return SyntaxError::new("JSON allows no trailing comma", before.trim_end().len() - 1);
    }
    let message = match after {
        _ if text.contains('\0') => "it is UTF-16 or binary, not UTF-8".to_owned(),
        _ if after.starts_with("//") || after.starts_with("/*") => "JSON allows no comments".to_owned(),
        _ if error.is_eof() => "it ends before the JSON does".to_owned(),
        _ => error.to_string().split(" at line ").next().unwrap_or_default().to_owned(),
    };
    SyntaxError::new(message, offset)
}

fn convert(value: ast::Value, depth: usize) -> Result<Node, SyntaxError> {
    let range = value.start()..value.end();
    if depth > limits::NESTING {
        return Err(SyntaxError::too_deep(range.start));
    }
    let entry = |property: ast::ObjectProp| {
        let key_range = property.name.start()..property.name.end();
        Ok(Entry { key: property.name.into_string(), key_range, node: convert(property.value, depth + 1)? })
    };
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(literal) => Value::Bool(literal.value),
        ast::Value::NumberLit(literal) => Value::Number(literal.value.parse().unwrap_or(f64::NAN)),
        ast::Value::StringLit(literal) => Value::Text(literal.value.into_owned()),
        ast::Value::Array(array) => {
            Value::List(array.elements.into_iter().map(|item| convert(item, depth + 1)).collect::<Result<_, _>>()?)
        }
        ast::Value::Object(object) => Value::Map(object.properties.into_iter().map(entry).collect::<Result<_, _>>()?),
    };
    Ok(Node { value, range })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_name_the_habit_and_point_at_it() {
        for (text, message, at) in [
            ("{\"a\": [1,\n]}", "JSON allows no trailing comma", ",\n"),
            ("{\n // why\n}", "JSON allows no comments", "// why"),
        ] {
            let error = parse(text).unwrap_err();
            assert_eq!(error.message, message);
            assert!(text[error.offset..].starts_with(at), "{error:?}");
        }
    }

    #[test]
    fn deep_nesting_is_a_limit() {
        assert!(parse(&format!("{}{}", "[".repeat(100_000), "]".repeat(100_000))).unwrap_err().is_limit);
    }
}
