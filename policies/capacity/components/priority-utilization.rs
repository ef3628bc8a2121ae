heddle_sdk::export!(heddle_capacity::PriorityUtilization: QueueOrder);
