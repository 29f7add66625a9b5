#pragma once

/// Controls the threads that the Rust library starts, and no others, so that tests can tell which
/// calls depend on one without timing anything.
namespace thread_gate {

enum class Mode { Open, Hold, Refuse };

void set(Mode mode);
/// How many threads wait to begin.
int held();
/// Lets those begin.
void release();

} // namespace thread_gate
