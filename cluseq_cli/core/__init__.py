"""What every stage shares: the types that carry data, the kernel decorator and the ordered map."""
