"""Each user's vectors and keywords, held in memory for exact scans."""
