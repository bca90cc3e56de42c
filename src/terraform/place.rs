//! Where a value is written.

use std::ops::Range;
use std::sync::Arc;

use crate::yaml::{Excerpt, Source, SourceId};

#[derive(Debug, Clone)]
pub enum HclPlace {
    /// The text there is the value itself.
    Literal(Arc<Source>, Range<usize>),
    /// The value is computed by the expression there, or is the block that starts there.
    Expression(Arc<Source>, Range<usize>),
    /// It is in a YAML or JSON file that was read as it is.
    Yaml(Arc<Excerpt>),
}

impl HclPlace {
    pub fn source(&self) -> &Arc<Source> {
        match self {
            Self::Literal(source, _) | Self::Expression(source, _) => source,
            Self::Yaml(excerpt) => excerpt.value().source(),
        }
    }

    pub fn span(&self) -> Range<usize> {
        match self {
            Self::Literal(_, span) | Self::Expression(_, span) => span.clone(),
            Self::Yaml(excerpt) => excerpt.value().span(),
        }
    }

    pub fn line(&self) -> usize {
        self.source().line(self.span().start)
    }

    /// Tells it from every other place.
    pub fn id(&self) -> (SourceId, usize) {
        (self.source().id, self.span().start)
    }

    /// The same place, for a value that is made from the text there.
    pub fn as_expression(&self) -> Self {
        Self::Expression(Arc::clone(self.source()), self.span())
    }
}
