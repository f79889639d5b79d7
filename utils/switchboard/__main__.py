from switchboard.course.cli import main

raise SystemExit(main())
