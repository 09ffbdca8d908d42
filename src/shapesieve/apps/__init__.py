"""The command, the studio and batches: arguments, pages and fan-out, with no vision logic."""
