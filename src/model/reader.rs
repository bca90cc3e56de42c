//! Reads typed values, and notes those that the API server would refuse and those that are not
//! filled in yet.

use crate::quantity::Quantity;
use crate::secrets::{self, STARS};
use crate::yaml::{EditValue, Lookup, Scalar, YamlNode};

const QUOTED_NUMBER: &str = "this must be a number, and quotes make it a string";

/// A value, and where it is written.
#[derive(Debug, Clone, Copy)]
pub struct Spanned<'a, T> {
    pub value: T,
    pub at: YamlNode<'a>,
}

/// A reason for the API server to refuse an object.
#[derive(Debug, Clone)]
pub struct ValidationError<'a> {
    pub at: YamlNode<'a>,
    pub problem: String,
    pub cure: String,
    /// What to write instead, where only the spelling is wrong.
    pub respelling: Option<EditValue>,
}

/// Each method takes a value that may be absent, and gives `None` for one that is absent, wrong or
/// a placeholder.
#[derive(Debug, Default)]
pub struct Reader<'a> {
    pub errors: Vec<ValidationError<'a>>,
    /// The first placeholder among the values that were read.
    pub placeholder: Option<YamlNode<'a>>,
    /// Charts take a default away with a null, which the deploying tools drop before they apply.
    pub drops_nulls: bool,
}

impl<'a> Reader<'a> {
    pub fn refuse(
        &mut self,
        at: YamlNode<'a>,
        problem: impl Into<String>,
        cure: impl Into<String>,
    ) {
        self.add(ValidationError {
            at,
            problem: problem.into(),
            cure: cure.into(),
            respelling: None,
        });
    }

    pub fn refuse_spelling(
        &mut self,
        at: YamlNode<'a>,
        problem: impl Into<String>,
        cure: impl Into<String>,
        intended: EditValue,
    ) {
        self.add(ValidationError {
            at,
            problem: problem.into(),
            cure: cure.into(),
            respelling: Some(intended),
        });
    }

    /// Only the first error of each value is kept.
    fn add(&mut self, error: ValidationError<'a>) {
        if self.errors.iter().all(|earlier| earlier.at != error.at) {
            self.errors.push(error);
        }
    }

    /// Reads values that the simulation can do without. Their errors count, and their placeholders
    /// do not.
    pub fn inessential<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let essential_placeholder = self.placeholder;
        let value = read(self);
        self.placeholder = essential_placeholder;
        value
    }

    pub fn filled_in(&mut self, yaml: Option<YamlNode<'a>>) -> Option<YamlNode<'a>> {
        let yaml = yaml?;
        if yaml.is_placeholder() {
            self.placeholder.get_or_insert(yaml);
            return None;
        }
        Some(yaml)
    }

    pub fn mapping(&mut self, yaml: Option<YamlNode<'a>>) -> Option<YamlNode<'a>> {
        let yaml = self.filled_in(yaml)?;
        if !yaml.is_mapping() {
            self.refuse(
                yaml,
                "this must be a mapping",
                "write `key: value` lines here, with no `-` before them",
            );
            return None;
        }
        Some(yaml)
    }

    pub fn list(&mut self, yaml: Option<YamlNode<'a>>) -> Option<YamlNode<'a>> {
        let yaml = self.filled_in(yaml)?;
        if !yaml.is_list() {
            self.refuse(yaml, "this must be a list", "start each item with `- `");
            return None;
        }
        Some(yaml)
    }

    /// The items of a list of mappings.
    pub fn records(
        &mut self,
        yaml: Option<YamlNode<'a>>,
    ) -> impl Iterator<Item = YamlNode<'a>> + Clone + use<'a> {
        let list = self.list(yaml);
        for item in list.items().filter(|item| !item.is_null()) {
            self.mapping(Some(item));
        }
        list.items().filter(|item| item.is_mapping())
    }

    /// A string, which is empty if it is absent. A placeholder in it is text like any other.
    pub fn text(&mut self, yaml: Option<YamlNode<'a>>) -> &'a str {
        let Some(yaml) = yaml else { return "" };
        let text = yaml.text();

        let read_as = match yaml.scalar() {
            Some(Scalar::Text | Scalar::Null) => return text,
            Some(Scalar::Bool(_)) => "a boolean",
            Some(Scalar::Int(_) | Scalar::Float(_)) => "a number",
            None => {
                self.refuse(
                    yaml,
                    "this must be a string",
                    "write one value here, in quotes if it holds `: `",
                );
                return "";
            }
        };

        let shown = if secrets::is_secret(yaml) {
            STARS
        } else {
            text
        };
        let problem = format!("this must be a string, and YAML reads {shown} as {read_as}");
        let cure = format!("quote it: \"{shown}\"");
        self.refuse_spelling(yaml, problem, cure, EditValue::Text(text.to_owned()));
        text
    }

    /// The place of a boolean, if it is true.
    pub fn flag(&mut self, yaml: Option<YamlNode<'a>>) -> Option<YamlNode<'a>> {
        let yaml = self.filled_in(yaml)?;

        match yaml.scalar() {
            Some(Scalar::Bool(true)) => Some(yaml),
            Some(Scalar::Bool(false)) => None,
            _ => {
                self.refuse(
                    yaml,
                    "this must be a boolean",
                    "write true or false, with no quotes",
                );
                None
            }
        }
    }

    /// A whole number from zero up.
    pub fn count(&mut self, yaml: Option<YamlNode<'a>>) -> Option<Spanned<'a, u32>> {
        const LARGEST: i64 = i32::MAX as i64;
        let at = self.filled_in(yaml)?;

        match (at.scalar(), at.text().parse::<u32>()) {
            (Some(Scalar::Int(value @ 0..=LARGEST)), _) => {
                return Some(Spanned {
                    value: value as u32,
                    at,
                });
            }
            (Some(Scalar::Int(_)), _) => self.refuse(
                at,
                "this number is out of range",
                "write one from 0 to 2147483647",
            ),
            // Without its quotes, "010" would be the octal number 8.
            (Some(Scalar::Text), Ok(number)) if number.to_string() != at.text() => self.refuse(
                at,
                QUOTED_NUMBER,
                "write it with no quotes, no sign and no leading zero",
            ),
            (Some(Scalar::Text), Ok(number)) => self.refuse_spelling(
                at,
                QUOTED_NUMBER,
                "remove the quotes",
                EditValue::Number(number.into()),
            ),
            _ => self.refuse(at, "this must be a whole number", "write digits only"),
        }
        None
    }

    /// Refuses a file's mode that is in quotes. People write modes in octal, and the API takes a
    /// plain number, so `"0400"` means 256, while `"400"` may mean either that or the mode 0620.
    pub fn quoted_mode(&mut self, at: YamlNode<'a>) {
        let text = at.text();

        match Scalar::resolve(text) {
            Scalar::Int(mode) if text.starts_with('0') && !text.contains(['8', '9']) => self
                .refuse_spelling(
                    at,
                    QUOTED_NUMBER,
                    format!("write {mode}, which is the mode {text}"),
                    EditValue::Number(mode),
                ),
            _ => self.refuse(
                at,
                QUOTED_NUMBER,
                "write the mode with no quotes and a leading zero, as in 0644",
            ),
        }
    }

    pub fn seconds(&mut self, yaml: Option<YamlNode<'a>>, default: u32) -> u32 {
        self.inessential(|reader| reader.count(yaml))
            .map_or(default, |count| count.value)
    }

    pub fn quantity(&mut self, yaml: YamlNode<'a>) -> Option<Quantity> {
        let text = self.filled_in(Some(yaml))?.text();
        let parsed = match yaml.scalar() {
            Some(Scalar::Null) => Ok(Quantity::ZERO),
            Some(Scalar::Int(value)) => Ok(Quantity::whole(value)),
            Some(Scalar::Float(_)) => text.replace('_', "").parse(),
            _ => text.parse(),
        };

        match parsed {
            Ok(quantity) if quantity >= Quantity::ZERO => return Some(quantity),
            Ok(_) => self.refuse(
                yaml,
                "a quantity here cannot be negative",
                "remove the minus sign",
            ),
            Err(_) => self.refuse(
                yaml,
                format!("`{text}` is not a quantity"),
                quantity_cure(text),
            ),
        }
        None
    }
}

fn quantity_cure(text: &str) -> String {
    match intended_quantity(text) {
        Some(intended) => format!(
            "write {intended}; units are case-sensitive, with no space before them and no B"
        ),
        None => "write a number and at most one unit: m, k, M, G, T, Ki, Mi, Gi or Ti".into(),
    }
}

/// Gives `4Gi` for `4 GB` or `4gi`.
fn intended_quantity(text: &str) -> Option<String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let prefix = unit.chars().next()?.to_ascii_uppercase();

    let intended = format!("{}{prefix}i", number.trim());
    if "KMGTP".contains(prefix) && intended.parse::<Quantity>().is_ok() {
        Some(intended)
    } else {
        None
    }
}
