//! End-to-end tests of the real binary. They form one test program, because each takes long to link.

mod graph_answers;
mod graph_inputs;
mod graph_quality;
mod harness;
mod hierarchies;
mod languages;
mod rdf;
mod runs;
mod tables;
mod wgpu;
mod words;
