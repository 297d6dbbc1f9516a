//! The several ways to write one IRI.

use std::collections::BTreeMap;

use crate::Names;

pub const TYPE: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
pub const SUBCLASS: &str = "http://www.w3.org/2000/01/rdf-schema#subClassOf";
pub(super) const LABELS: [&str; 2] =
    ["http://www.w3.org/2000/01/rdf-schema#label", "http://www.w3.org/2004/02/skos/core#prefLabel"];

/// These serve where a file declares nothing else.
const WELL_KNOWN: [(&str, &str); 14] = [
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    ("foaf", "http://xmlns.com/foaf/0.1/"),
    ("dc", "http://purl.org/dc/elements/1.1/"),
    ("dcterms", "http://purl.org/dc/terms/"),
    ("schema", "http://schema.org/"),
    ("dbo", "http://dbpedia.org/ontology/"),
    ("dbp", "http://dbpedia.org/property/"),
    ("dbr", "http://dbpedia.org/resource/"),
    ("wd", "http://www.wikidata.org/entity/"),
    ("wdt", "http://www.wikidata.org/prop/direct/"),
];

/// The prefixes that a graph's files declare.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Prefixes(pub BTreeMap<String, String>);

impl Prefixes {
    fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(prefix, iri)| (prefix.as_str(), iri.as_str())).chain(WELL_KNOWN)
    }

    /// None unless `name` has a known prefix.
    pub fn expand(&self, name: &str) -> Option<String> {
        let (prefix, local) = name.split_once(':')?;
        self.all().find(|&(known, _)| known == prefix).map(|(_, iri)| format!("{iri}{local}"))
    }

    /// `name` as it is, or else with or without its brackets or its prefix.
    pub fn find(&self, names: &Names, name: &str) -> Option<u32> {
        let bare = name.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name);
        let as_iri = |iri: &str| names.id(iri).or_else(|| names.id(&format!("<{iri}>")));
        let shortened =
            || self.all().find_map(|(prefix, iri)| names.id(&format!("{prefix}:{}", bare.strip_prefix(iri)?)));
        names.id(name).or_else(|| as_iri(bare)).or_else(|| as_iri(&self.expand(bare)?)).or_else(shortened)
    }

    /// The name that a person means: as in [`Prefixes::find`], or else the only IRI that ends in it.
    /// N-Triples declares no prefixes, so an unknown one is passed over.
    pub fn meant<'a>(&self, names: &'a Names, name: &'a str) -> &'a str {
        let by_its_end = || {
            let local = name.split_once(':').map_or(name, |(_, local)| local);
            let mut fitting =
                names.iter().filter(|iri| iri.ends_with(local) && iri.contains("://") && local_name(iri) == local);
            fitting.next().filter(|_| fitting.next().is_none() && self.expand(name).is_none())
        };
        self.find(names, name.trim()).map(|id| names.name(id)).or_else(by_its_end).unwrap_or(name)
    }
}

impl crate::Spelling for Prefixes {
    fn find(&self, names: &Names, name: &str) -> Option<u32> {
        names.id(self.meant(names, name))
    }
}

/// What follows the namespace of an IRI or the prefix of a name.
pub fn local_name(name: &str) -> &str {
    let name = name.trim_end_matches('>');
    let start = if name.contains("://") { name.rfind(['#', '/']) } else { name.find(':') };
    &name[start.map_or(0, |at| at + 1)..]
}

/// `rdfs:subClassOf` statements in Turtle. A name that is no IRI is put under `urn:plonge:`.
pub fn taxonomy_as_turtle<'a>(
    edges: impl IntoIterator<Item = [&'a str; 2]>,
    prefixes: &Prefixes,
) -> std::io::Result<Vec<u8>> {
    let node = |name: &str| {
        let escaped = name
            .bytes()
            .map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") });
        let iri = prefixes.expand(name).unwrap_or_else(|| name.trim_matches(['<', '>']).into());
        oxrdf::NamedNode::new(iri)
            .unwrap_or_else(|_| oxrdf::NamedNode::new_unchecked(format!("urn:plonge:{}", escaped.collect::<String>())))
    };
    let (rdfs, iri) = WELL_KNOWN[1];
    let turtle = oxrdfio::RdfSerializer::from_format(oxrdfio::RdfFormat::Turtle)
        .with_prefix(rdfs, iri)
        .map_err(std::io::Error::other)?;
    let mut turtle = turtle.for_writer(Vec::new());
    edges.into_iter().try_for_each(|[child, parent]| {
        turtle.serialize_triple(&oxrdf::Triple::new(node(child), node(SUBCLASS), node(parent)))
    })?;
    turtle.finish()
}
