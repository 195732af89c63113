from contextguard.integrations.wording import quoted as quoted
