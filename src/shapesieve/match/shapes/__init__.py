"""From templates to outlines: oriented points at several sizes, packed for the kernels."""
