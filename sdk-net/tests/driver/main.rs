//! The driver against real detectors, and against servers and storages that fail.

mod connections;
mod mocks;
mod preview;
mod responses;
mod state_file;
mod syncing;
mod world;
