"""What every task shares: the loop, its callbacks, the save_dir and the export."""
