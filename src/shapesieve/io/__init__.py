"""Files in and out: images, documents, videos, labels, archives and exports."""
