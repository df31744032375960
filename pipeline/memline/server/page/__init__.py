"""The review page. It is plain HTML forms, with no script."""
