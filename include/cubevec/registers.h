/* The register vector unit of a5. */
