//! When the C library gives freed memory back to the system: not between two requests, but after a busy spell.

use std::time::Duration;

use everthread_engine::Engine;

const INTERVAL: Duration = Duration::from_secs(1);
/// Fewer active threads than this leave too little behind to be worth it.
const BUSY: usize = 16;

/// By itself it would give a long thread's request back at once, and fault the same pages in again for the next step.
#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "it has no safe binding")]
pub(crate) fn keep_freed_memory() {
    for (threshold, bytes) in [(libc::M_MMAP_THRESHOLD, 2 << 20), (libc::M_TRIM_THRESHOLD, 8 << 20)] {
        // SAFETY: it takes no pointer, and sets a number that only guides later allocations.
        unsafe { libc::mallopt(threshold, bytes) };
    }
}

#[cfg(not(target_env = "gnu"))]
pub(crate) fn keep_freed_memory() {}

/// Trims after the start and after each busy spell. The C library would keep most of that memory for good.
pub(crate) async fn keep_trimming(engine: Engine) {
    let mut peak = BUSY;
    loop {
        tokio::time::sleep(INTERVAL).await;
        let active = engine.active_threads();
        peak = active.max(peak);
        if peak >= BUSY && active <= peak / 4 {
            peak = active;
            let _ = tokio::task::spawn_blocking(trim).await;
        }
    }
}

#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "it has no safe binding")]
fn trim() {
    // SAFETY: it takes no pointer, and locks each arena itself.
    unsafe { libc::malloc_trim(0) };
}

#[cfg(not(target_env = "gnu"))]
fn trim() {}
