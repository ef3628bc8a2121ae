heddle_sdk::export!(heddle_capacity::Fair: AppOrder);
