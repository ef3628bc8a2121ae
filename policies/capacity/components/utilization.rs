heddle_sdk::export!(heddle_capacity::Utilization: QueueOrder);
