"""What a conversation stores: records, their JSON form, and the tree that they make."""
