//! End-to-end tests of the real binary. They form one test program, because each takes long to link.

mod batches;
mod faults;
mod filling;
mod fixtures;
mod graph_answers;
mod graph_inputs;
mod graph_quality;
mod growth;
mod harness;
mod hierarchies;
mod imports;
mod inputs;
mod languages;
mod library;
mod manual;
mod misreads;
mod properties;
mod rdf;
mod reports;
mod runs;
mod settings;
mod sweeps;
mod tables;
mod wgpu;
mod words;
mod writes;
