#pragma once

#include <cstdint>
#include <string>

/// Sends `request` to a port of 127.0.0.1, and returns all that comes back until the server closes
/// the connection. It blocks, and throws `std::system_error`.
std::string exchange(uint16_t port, const std::string &request);
