//! Hadoop's `<configuration>` files.

use std::path::Path;

use roxmltree::{Document, Node, ParsingOptions};

use super::{Found, decode, property, read};
use crate::limits::{EXPANSION_BYTES, FILE_BYTES, INCLUDE_DEPTH, INCLUDES};
use crate::{Diagnostic, Origin};

/// The most references that roxmltree follows from within one entity.
const NESTED_REFERENCES: usize = 255;

pub(super) fn parse(path: &Path, text: &str, is_confined: bool, bytes_left: usize) -> Result<Found, Diagnostic> {
    let mut loader = Loader { found: Found::new(), is_confined, bytes_left, includes: 0 };
    loader.document(path, text, 0)?;
    Ok(loader.found)
}

struct Loader {
    found: Found,
    is_confined: bool,
    bytes_left: usize,
    includes: usize,
}

impl Loader {
    fn document(&mut self, path: &Path, text: &str, depth: usize) -> Result<(), Diagnostic> {
        let file = Origin::whole(&path.to_string_lossy());
        if most_that_entities_add(text) > EXPANSION_BYTES {
            return Err(file.says(format!("its entities could add more than {} MiB", EXPANSION_BYTES >> 20)));
        }
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options)
            .map_err(|error| file.at(line_of(&error, text)).says(format!("is not well-formed XML: {error}")))?;
        let root = document.root_element();
        if root.has_tag_name("allocations") {
            return Err(file.says("is a Fair Scheduler file: convert it with `yarn fs2cs`"));
        }
        let (known, breaks) = (self.found.len(), text.match_indices('\n').map(|(at, _)| at).collect::<Vec<_>>());
        let origin = |node: Node| file.at(breaks.partition_point(|&at| at < node.range().start) + 1);
        let mut pending = vec![root];
        while let Some(mut node) = pending.pop() {
            if node.has_tag_name("property") {
                let field = |name| field(node, name).unwrap_or_default();
                let origin = origin(child(node, "name").unwrap_or(node));
                self.found.push(property(&field("name"), &field("value"), origin, field("final") == "true"));
                pending.extend(node.children().filter(|inner| inner.has_tag_name("property")).rev());
                continue;
            } else if let Some(href) = node.attribute("href").filter(|_| node.has_tag_name("include")) {
                let origin = origin(node);
                if self.include(path, href, &origin, depth)? {
                    continue;
                }
                node =
                    child(node, "fallback").ok_or_else(|| origin.says(format!("includes {href:?}: no such file")))?;
            }
            pending.extend(node.children().filter(Node::is_element).rev());
        }
        if self.found.len() == known && !root.has_tag_name("configuration") {
            return Err(file.says("holds no <configuration> and no <property>"));
        }
        Ok(())
    }

    /// Returns whether the file exists.
    fn include(&mut self, from: &Path, href: &str, origin: &Origin, depth: usize) -> Result<bool, Diagnostic> {
        let refuse = |cause: &str| origin.says(format!("cannot include {href:?}: {cause}"));
        let local = href.strip_prefix("file://").filter(|path| path.starts_with('/')).or(href.strip_prefix("file:"));
        self.includes += 1;
        if self.is_confined {
            return Err(refuse("an uploaded config must be whole"));
        } else if local.is_none_or(|path| path.starts_with("//")) && href.contains("://") {
            return Err(refuse("only local files can be included"));
        } else if depth == INCLUDE_DEPTH {
            return Err(refuse(&format!("includes nest more than {INCLUDE_DEPTH} deep: does a file include itself?")));
        } else if self.includes > INCLUDES {
            return Err(refuse(&format!("there are more than {INCLUDES} includes")));
        }
        let path = from.parent().unwrap_or(from).join(local.unwrap_or(href));
        if !path.is_file() {
            return Ok(false);
        }
        let bytes = read(&path).map_err(|error| refuse(&error.to_string()))?;
        let too_large = || refuse(&format!("the files together are larger than {} MiB", FILE_BYTES >> 20));
        let text = decode(&bytes);
        let size = bytes.len().saturating_add(most_that_entities_add(&text));
        self.bytes_left = self.bytes_left.checked_sub(size).ok_or_else(too_large)?;
        self.document(&path, &text, depth + 1).map(|()| true)
    }
}

fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    node.children().rfind(|child| child.has_tag_name(name))
}

/// The text of the last child with this name that has any, or else the attribute.
fn field(property: Node, name: &str) -> Option<String> {
    let text = |element: Node| element.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
    let mut texts = property.children().rev().filter(|child| child.has_tag_name(name)).map(text);
    texts.find(|text: &String| !text.is_empty()).or_else(|| property.attribute(name).map(Into::into))
}

/// roxmltree gives no position for a document that stops early.
fn line_of(error: &roxmltree::Error, text: &str) -> usize {
    match error {
        roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => text.lines().count(),
        _ => error.pos().row as usize,
    }
}

/// An upper bound, found before parsing: every reference is taken to name the longest entity.
fn most_that_entities_add(text: &str) -> usize {
    let values = text.split("<!ENTITY").skip(1).filter_map(|declaration| {
        let (start, quote) = declaration.match_indices(['"', '\'']).next()?;
        let value = &declaration[start + 1..];
        // A value that runs past the next declaration's keyword could be as long as the file.
        Some(value.split_once(quote).map_or(text, |(value, _)| value))
    });
    let (longest, nests) =
        values.fold((0, false), |(longest, nests), value| (value.len().max(longest), nests || value.contains('&')));
    let references = text.matches('&').count().saturating_mul(if nests { NESTED_REFERENCES + 1 } else { 1 });
    references.saturating_mul(longest)
}
