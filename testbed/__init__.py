"""What the tests and the benchmarks share: seeded scenes, and ways to try the product on them."""
