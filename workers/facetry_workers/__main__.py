from facetry_workers.cli import main

main()
