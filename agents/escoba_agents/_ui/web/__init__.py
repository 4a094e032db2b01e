"""The table in a browser. The routes serve the page in `static`, and are no public interface."""
