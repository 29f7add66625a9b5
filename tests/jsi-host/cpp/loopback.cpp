#include "loopback.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

namespace {

ssize_t checked(ssize_t result, const char *call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

struct Socket {
  const int fd = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  ~Socket() { close(fd); }
};

} // namespace

std::string exchange(uint16_t port, const std::string &request) {
  Socket socket;
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  checked(connect(socket.fd, reinterpret_cast<sockaddr *>(&address), sizeof address), "connect");
  for (size_t sent = 0; sent < request.size();) {
    sent += checked(send(socket.fd, &request[sent], request.size() - sent, MSG_NOSIGNAL), "send");
  }
  std::string response;
  char buffer[1 << 16];
  while (auto length = checked(recv(socket.fd, buffer, sizeof buffer, 0), "recv")) {
    response.append(buffer, length);
  }
  return response;
}
