package main

func Example() {
	main()
	// Output:
	// First run: waiting
	// Pending approvals:
	//   delete_file({"path":"example"})
	// Final output: {"delete_file":"deleted example"}
}
