//! What the system says about memory. Only Linux does, so each figure is optional.

fn figure(file: &str, name: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(name))?;
    Some(1024 * value.trim().strip_suffix(" kB")?.parse::<u64>().ok()?)
}

/// The memory that this process could take, within its container's limit, or else a modest guess.
pub(crate) fn available() -> u64 {
    let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max")
        .ok()
        .and_then(|text| text.trim().parse().ok());
    figure("/proc/meminfo", "MemAvailable:").unwrap_or(4 << 30).min(limit.unwrap_or(u64::MAX))
}

/// The process's peak resident set.
pub(crate) fn peak() -> Option<u64> {
    figure("/proc/self/status", "VmHWM:")
}
