"""Our own Spanish deck, drawn once as shapes, and painted by Pillow or written as SVG."""
