//! A simulation's state is many small objects, visited in no order. On huge pages it runs a tenth to a fifth faster.

/// Many systems give huge pages only on request, and glibc makes none.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prefer_huge_pages() {
    use nix::libc::{M_TOP_PAD, M_TRIM_THRESHOLD, MADV_HUGEPAGE, madvise, mallopt, sbrk};

    /// Address space, which takes memory only as it is used.
    const STRETCH: i32 = 128 << 20;
    const HUGE_PAGE: usize = 2 << 20;
    const USUAL_PAD: i32 = 128 << 10;

    // SAFETY: these calls tune the allocator and advise the kernel. None reads, frees or changes any memory.
    unsafe {
        let start = sbrk(0).addr().next_multiple_of(HUGE_PAGE);
        mallopt(M_TRIM_THRESHOLD, 2 * STRETCH);
        mallopt(M_TOP_PAD, STRETCH);
        // Together they outgrow the heap, and each is too small to be mapped apart.
        std::hint::black_box([(); 4].map(|()| Vec::<u8>::with_capacity(100 << 10)));
        mallopt(M_TOP_PAD, USUAL_PAD);
        madvise(sbrk(0).with_addr(start), sbrk(0).addr().saturating_sub(start), MADV_HUGEPAGE);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prefer_huge_pages() {}
