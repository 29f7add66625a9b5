//! The driver against real detectors, and against servers and storages that fail.

mod connections;
mod interrupted;
mod mocks;
mod node;
mod payer;
mod preview;
mod responses;
mod sending;
mod state_file;
mod syncing;
mod watching;
mod world;
