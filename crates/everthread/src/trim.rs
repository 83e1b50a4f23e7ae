//! Gives memory back to the system after the start and after a busy spell. The C library would keep most of it for good.

use std::time::Duration;

use everthread_engine::Engine;

const INTERVAL: Duration = Duration::from_secs(1);
/// Fewer active threads than this leave too little behind to be worth it.
const BUSY: usize = 16;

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
