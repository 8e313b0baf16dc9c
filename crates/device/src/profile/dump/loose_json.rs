//! JSON as clinfo writes it and as people paste it.
//!
//! A strict parser will not do: clinfo repeats keys and leaves addresses and error text unquoted,
//! consoles break lines anywhere, and posts are cut off.

use super::{MAX_NESTING, ReadError};

#[derive(Debug, PartialEq)]
pub enum Json {
    /// A string's contents, or a bare word or number.
    Scalar(String),
    Array(Vec<Json>),
    /// Each member with the line of its key.
    Object(Vec<(String, usize, Json)>),
    /// What there was of a value when the text ended.
    Cut(Box<Json>),
}

impl Json {
    pub fn members(&self) -> &[(String, usize, Json)] {
        match self {
            Self::Object(members) => members,
            Self::Cut(part) => part.members(),
            _ => &[],
        }
    }

    /// The items of the array under `key`.
    pub fn list(&self, key: &str) -> &[Json] {
        self.get(key).map_or(&[], Self::items)
    }

    fn items(&self) -> &[Json] {
        match self {
            Self::Array(items) => items,
            Self::Cut(part) => part.items(),
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        let mut members = self.members().iter();
        members.find_map(|(own, _, value)| own.eq_ignore_ascii_case(key).then_some(value))
    }
}

/// Reads the value at the start of `text`, which is on line `line`. Also gives what follows it.
pub fn parse(text: &str, line: usize) -> Result<(Json, &str), ReadError> {
    let mut parser = JsonParser { rest: text, line };
    Ok((parser.value(0)?, parser.rest))
}

struct JsonParser<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> JsonParser<'a> {
    fn value(&mut self, depth: usize) -> Result<Json, ReadError> {
        if depth > MAX_NESTING {
            return Err(ReadError::TooDeep);
        }
        let value = match self.peek() {
            Some('{') => self.object(depth)?,
            Some('[') => self.array(depth)?,
            Some('"') => Json::Scalar(self.string()),
            _ => Json::Scalar(self.bare()),
        };
        // Even a whole document has something after it: the caller ends the text with a line end.
        Ok(match self.rest.is_empty() {
            true => Json::Cut(Box::new(value)),
            false => value,
        })
    }

    fn object(&mut self, depth: usize) -> Result<Json, ReadError> {
        let mut members = Vec::new();
        self.advance(1);
        while !self.closes() {
            if self.peek() != Some('"') {
                // A driver's own message, printed among the members.
                self.advance_to(&['"', '}']);
                continue;
            }
            let (line, key) = (self.line, self.string());
            if self.peek() == Some(':') {
                self.advance(1);
                members.push((key.trim().to_owned(), line, self.value(depth + 1)?));
            }
        }
        Ok(Json::Object(members))
    }

    fn array(&mut self, depth: usize) -> Result<Json, ReadError> {
        let mut items = Vec::new();
        self.advance(1);
        while !self.closes() {
            items.push(self.value(depth + 1)?);
        }
        Ok(Json::Array(items))
    }

    /// Passes the commas, and the closing bracket if that comes next.
    fn closes(&mut self) -> bool {
        while self.peek() == Some(',') {
            self.advance(1);
        }
        let is_bracket = matches!(self.peek(), Some('}' | ']'));
        self.advance(usize::from(is_bracket));
        is_bracket || self.rest.is_empty()
    }

    fn string(&mut self) -> String {
        let mut is_escaped = false;
        let is_end = |c: char| {
            let is_end = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            is_end
        };
        let end = self.rest[1..].find(is_end);
        let mut quoted = self
            .advance(end.map_or(self.rest.len(), |at| at + 2))
            .to_owned();
        // A wrap may have taken the space between two extensions.
        if quoted.starts_with("\"cl_") {
            quoted = quoted.replace("\ncl_", " cl_");
        }
        quoted.retain(|c| c != '\n');
        serde_json::from_str(&quoted).unwrap_or_else(|_| quoted.trim_matches('"').to_owned())
    }

    fn bare(&mut self) -> String {
        let word = self
            .advance_to(&[',', '{', '}', ']', '"'])
            .replace('\n', "");
        // Some programs write every number with a point.
        word.trim().strip_suffix(".0").unwrap_or(word.trim()).into()
    }

    fn advance_to(&mut self, ends: &[char]) -> &'a str {
        self.advance(self.rest.find(ends).unwrap_or(self.rest.len()))
    }

    fn peek(&mut self) -> Option<char> {
        self.advance(self.rest.len() - self.rest.trim_start().len());
        self.rest.chars().next()
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(length);
        self.line += passed.matches('\n').count();
        self.rest = rest;
        passed
    }
}
