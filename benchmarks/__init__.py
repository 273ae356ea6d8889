"""Speed and size, measured on whole processes beside the peers. See docs/performance.md."""
