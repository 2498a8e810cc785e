"""A lab's library, its jobs and its edits, as the page uses them."""
